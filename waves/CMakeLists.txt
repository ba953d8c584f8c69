# The wave writer.
