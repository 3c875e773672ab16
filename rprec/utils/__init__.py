"""Helpers that know nothing about evaluation: Arrow, files, images, threads and progress bars."""
