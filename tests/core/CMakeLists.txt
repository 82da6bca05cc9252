foreach(topic indexing view_copy layout derived refusals)
    stowage_test_program(core_${topic} test_${topic}.c)
    target_link_libraries(core_${topic} PRIVATE test_support)
    stowage_test(core.${topic} COMMAND core_${topic})
endforeach()
stowage_test(core.view_copy.portable ENV STOW_ISA=portable COMMAND core_view_copy)

stowage_test_program(core_slicer slicer.c)
stowage_pytest(core.slicing test_slicing.py ENV STOW_TEST_DRIVER=$<TARGET_FILE:core_slicer>)
