"""What the clients of outside services share. Every call to the outside goes through `client`."""
