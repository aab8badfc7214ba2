"""A report as HTML: report.html, which works offline, and the body of the workbench's results."""
