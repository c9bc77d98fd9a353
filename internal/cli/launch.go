package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"mcploupe/internal/config"
	"mcploupe/protocol/secrets"
	"mcploupe/protocol/transport"
)

// applyFlags lays the flags over a server's configuration, and learns its secrets.
func (a *app) applyFlags(s server) (server, error) {
	f := &a.flags
	var err error
	if s.URL == "" {
		err = f.applyToProcess(&s.Launch)
	} else {
		err = f.applyToRemote(&s.Launch)
	}
	if err != nil {
		return s, err
	}
	if f.protocol != "" {
		if s.Protocol, err = config.ParseRevision(f.protocol); err != nil {
			return s, fmt.Errorf("--protocol: %w", err)
		}
	}
	s.Roots = slices.Concat(s.Roots, f.roots)
	if err := a.learnSecrets(s.Launch); err != nil {
		return s, err
	}
	s.authorizer, err = a.newAuthorizer(s)
	return s, err
}

func (f *sharedFlags) applyToProcess(launch *config.Launch) error {
	if len(f.headers) > 0 || f.ca+f.cert+f.key != "" {
		return errors.New("-H, --ca, --cert and --key are for a URL; give a command its credentials with -e KEY=VALUE")
	}
	if f.transport != "" && f.transport != "auto" && f.transport != "stdio" {
		return fmt.Errorf("--transport %s does not fit a command, which speaks stdio", f.transport)
	}
	launch.Dir = cmp.Or(f.dir, launch.Dir)
	for _, file := range f.envFiles {
		pairs, warnings, err := config.ReadEnvFile(file)
		if err != nil {
			return err
		}
		launch.Warnings = append(launch.Warnings, warnings...)
		launch.Env = append(launch.Env, pairs...)
	}
	for _, pair := range f.env {
		key, _, hasValue := strings.Cut(pair, "=")
		if !hasValue {
			value, set := os.LookupEnv(key)
			if !set {
				return errors.New("-e takes KEY=VALUE, or the KEY of a variable that is set")
			}
			pair += "=" + value
		}
		if key == "" {
			return errors.New("-e takes KEY=VALUE, and the KEY is missing")
		}
		launch.Env = append(launch.Env, pair)
	}
	return nil
}

func (f *sharedFlags) applyToRemote(launch *config.Launch) error {
	if len(f.env)+len(f.envFiles) > 0 || f.cleanEnv || f.dir != "" {
		return errors.New("-e, --env-file, --clean-env and --cwd are for a command; give a URL its credentials with -H 'NAME: VALUE'")
	}
	if !config.IsURL(launch.URL) {
		return errors.New("the URL is not valid: write it as http://HOST/PATH or https://HOST/PATH")
	}
	if f.transport != "" {
		if err := oneOf("for a URL, --transport", f.transport, []string{"auto", "http", "sse"}); err != nil {
			return err
		}
		launch.Transport = strings.TrimPrefix(f.transport, "auto")
	}
	if err := f.applyCertificates(launch); err != nil {
		return err
	}
	given, err := parseHeaders(f.headers)
	if err != nil {
		return err
	}
	launch.Headers = append(slices.DeleteFunc(slices.Clone(launch.Headers), func(line string) bool {
		name, _, _ := strings.Cut(line, ":")
		return given.Values(name) != nil
	}), f.headers...)
	return nil
}

// applyCertificates leaves whole paths in a launch, which then holds as a recent target in any folder.
func (f *sharedFlags) applyCertificates(launch *config.Launch) (err error) {
	if f.cert != "" {
		launch.Key = ""
	}
	for file, given := range map[*string]string{&launch.CA: f.ca, &launch.Cert: f.cert, &launch.Key: f.key} {
		if given != "" {
			if *file, err = filepath.Abs(given); err != nil {
				return err
			}
		}
	}
	err = transport.HTTP{CAFile: launch.CA, CertFile: launch.Cert, KeyFile: launch.Key}.CheckFiles()
	if hint := transport.Hint(err); hint != "" {
		return errors.New(err.Error() + ". " + hint)
	}
	return err
}

// parseHeaders reads "Name: value" lines. Its errors never quote one, since it may be a credential.
func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for i, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("header %d is not one line of the form 'NAME: VALUE'", i+1)
		}
		header.Add(name, value)
	}
	return header, nil
}

// learnSecrets must come before a server's first frame.
func (a *app) learnSecrets(launch config.Launch) error {
	all := slices.Concat(launch.Command, launch.Env, launch.Headers, []string{launch.URL})
	if err := refusePlaceholders("the target", []byte(strings.Join(all, "\n"))); err != nil {
		return err
	}
	if _, err := parseHeaders(launch.Headers); err != nil {
		return err
	}
	for name, value := range launch.Secrets {
		a.secrets.Add(name, value)
	}
	a.secrets.LearnEnv(launch.Env)
	a.secrets.LearnEnv(os.Environ())
	a.secrets.LearnArgs(launch.Command)
	for _, line := range launch.Headers {
		// A short value is masked only after its name, which the recent targets keep as it was typed.
		name, value, _ := strings.Cut(line, ":")
		a.secrets.LearnHeader(strings.TrimSpace(name), value)
	}
	a.secrets.LearnURL(launch.URL)
	a.secrets.LearnEnv(a.flags.meta)
	a.secrets.Keep()
	return nil
}

// refusePlaceholders keeps text that was copied from a recording from going out as if it were the secret.
func refusePlaceholders(what string, data []byte) error {
	if names := secrets.Placeholders(data); len(names) > 0 {
		return fmt.Errorf("%s holds %s, which stands for a masked secret: put the real value in its place",
			what, secrets.Placeholder(names[0]))
	}
	return nil
}
