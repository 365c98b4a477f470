from forwarding import forward_to

forward_to("scripts.build.flaw_detector")
