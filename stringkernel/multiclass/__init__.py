"""Several classes from binary classifiers: the tasks to train, and how their scores meet."""
