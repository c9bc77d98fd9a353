package cli

import (
	"reflect"
	"slices"
	"testing"

	"github.com/spf13/pflag"
)

// A flag that Words forgets would be missing from every copied command.
func TestEveryFlagOfALaunchIsWrittenBackAsWords(t *testing.T) {
	notForCommands := []string{"server", "record", "theme", "ascii", "json", "watch", "scenario", "var", "build"}
	given := newApp()
	flags := rootCommand(given).Flags()
	flags.VisitAll(func(flag *pflag.Flag) {
		value := map[string]string{"bool": "true", "uint16": "7"}[flag.Value.Type()]
		if value == "" {
			value = "value of " + flag.Name
		}
		if !slices.Contains(notForCommands, flag.Name) {
			if err := flags.Set(flag.Name, value); err != nil {
				t.Fatal(err)
			}
		}
	})

	parsed := newApp()
	if err := callCommand(parsed).ParseFlags(given.flags.Words()); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(parsed.flags.Flags, given.flags.Flags) {
		t.Errorf("the words %q give\n%+v, not\n%+v", given.flags.Words(), parsed.flags.Flags, given.flags.Flags)
	}
}
