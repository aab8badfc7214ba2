"""Pictures, the report and result folders. They take results, and compute no findings."""
