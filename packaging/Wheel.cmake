# In a wheel the Python package is the prefix (pyproject.toml).

# A wheel holds no symbolic links, so the library has one name.
set_property(TARGET loaderlab PROPERTY VERSION)
set_property(TARGET loaderlab PROPERTY SOVERSION)

# man and bash look beside the bin/ in which they find the command.
set(shell_help_folder ${SKBUILD_DATA_DIR}/share)
