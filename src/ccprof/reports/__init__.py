"""One function a report: a `History` and options in, a typed report out."""
