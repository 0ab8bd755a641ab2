"""The input selection of Roger Jang's Machine Learning Toolbox, under its names and rules."""
