package transport

func beParentIfAsked() {}
