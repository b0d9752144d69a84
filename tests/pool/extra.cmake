target_link_options(test_pool_waking PRIVATE LINKER:--wrap=fm_wake)
