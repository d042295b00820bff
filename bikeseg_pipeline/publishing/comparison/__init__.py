"""What changed between two saved analyses: read from their databases, and published beside them."""
