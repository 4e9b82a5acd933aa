"""Recognition of a stream as it arrives, and the replay of recordings as streams."""
