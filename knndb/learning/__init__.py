"""Learns from the labels how to measure distance, and how to adjust a neighbour's label."""

from knndb.learning.lesson import Lesson, learn, learn_weights

__all__ = ["Lesson", "learn", "learn_weights"]
