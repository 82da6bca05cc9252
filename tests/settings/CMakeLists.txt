stowage_test_program(settings_forms test_forms.c)
stowage_test(settings.forms COMMAND settings_forms)

if(STOWAGE_MPI AND STOWAGE_APPS)
    stowage_pytest(settings.programs test_programs.py ENV
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests PYTEST_ADDOPTS=--tb=short)
endif()
