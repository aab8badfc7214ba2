"""The interactive plot that the report and the workbench share: what each method puts in it."""
