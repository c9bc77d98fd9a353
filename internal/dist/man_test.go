package main

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcploupe/internal/cli"
)

func TestTheManualAsGroffDrawsItHasTheHelpWordForWord(t *testing.T) {
	groff := exec.Command("groff", "-man", "-Tutf8", "-P-cbou", "-rLL=400n", "-ww")
	if groff.Err != nil {
		t.Skip("needs groff")
	}
	var warnings bytes.Buffer
	groff.Stdin, groff.Stderr = bytes.NewReader(manPage(cli.Commands(), time.Now())), &warnings
	drawn, err := groff.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("groff: %v\n%s", err, &warnings)
	}
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	page := oneLine(string(drawn))
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		texts := []string{command.Use, command.Long, command.Example}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if value, usage := pflag.UnquoteUsage(flag); !flag.Hidden {
				texts = append(texts, "--"+flag.Name+" "+value+" "+usage)
			}
		})
		for _, text := range texts {
			if !strings.Contains(page, oneLine(text)) {
				t.Errorf("the manual lacks %q", text)
			}
		}
		for _, sub := range command.Commands() {
			check(sub)
		}
	}
	check(cli.Commands())
}
