"""One reader for each kind of file or object, each giving a `Source` of raw cells."""
