"""The dual problem of an SVM and the ways to solve it. Nothing here knows a text or a label."""
