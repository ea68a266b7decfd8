"""Groups articles into stories, scores them, and says which deserve an alert."""
