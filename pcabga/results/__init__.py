"""Result cubes, their files and their exports."""
