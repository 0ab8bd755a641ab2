"""knnsearch, pdist2, and the distances that they share with fitcknn."""
