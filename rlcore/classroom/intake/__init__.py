"""What students hand in: from a platform's zip to one answer for each exercise."""
