"""Learning to call a sample's group, and cross-validating what is learned."""
