from forwarding import forward_to

forward_to("scripts.measure.labels")
