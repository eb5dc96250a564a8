"""Do groups of larvae spread differently?"""
