from forwarding import forward_to

forward_to("scripts.reproduction.context_gru")
