from forwarding import forward_to

forward_to("scripts.measure.alt_text")
