"""Teaching a class: authoring, handouts, the platforms' zips and grading every submission."""
