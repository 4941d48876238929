"""A domain's pack: finding it, its tools and guides, and their way into a sandbox."""
