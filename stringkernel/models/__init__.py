"""Learners: the SVMs, class strategies, calibration, tuning, baselines and explanations."""
