"""Do groups of larvae differ in where their foci settle, and where?"""
