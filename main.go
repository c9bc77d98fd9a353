// Command mcploupe inspects and debugs MCP sessions in the terminal.
package main

import (
	"os"

	"mcploupe/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:])) }
