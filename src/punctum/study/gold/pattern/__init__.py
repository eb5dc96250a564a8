"""Is it clustered? The tests of a micrograph's particles."""
