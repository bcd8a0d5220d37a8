from knndb.cli import main

main()
