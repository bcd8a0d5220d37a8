"""From a vote to a decision: probabilities, costs, referral, sets of labels and ranges."""
