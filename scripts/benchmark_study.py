from forwarding import forward_to

forward_to("scripts.benchmarks.study_load")
