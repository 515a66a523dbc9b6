"""Rating studies: what their leads and their raters do."""
