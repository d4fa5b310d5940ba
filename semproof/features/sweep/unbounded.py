sweep_all_sizes = None
