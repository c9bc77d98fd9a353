package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcploupe/internal/target"
	"mcploupe/protocol/auth"
	"mcploupe/session/client"
	"mcploupe/themes"
)

// sharedFlags holds the flags that several commands take. A command adds the groups that apply to it.
type sharedFlags struct {
	target.Flags
	// server is the name of a configured server.
	server  string
	answers answerFlags

	json, quiet, verbose bool

	theme string
	ascii bool
}

// addSessionFlags adds all that a command needs to talk to a server as its client.
func (f *sharedFlags) addSessionFlags(cmd *cobra.Command) {
	f.addTargetFlags(cmd)
	f.addSignInFlags(cmd)
	f.addClientFlags(cmd)
	f.addRecordFlags(cmd)
}

func (f *sharedFlags) addConfigFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Config, "config", "", "take configured servers from this `FILE` alone, in any host's format")
	_ = cmd.MarkFlagFilename("config", "json", "jsonc", "toml")
}

func (f *sharedFlags) addTargetFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.addConfigFlag(cmd)
	flags.StringVar(&f.server, "server", "", "the configured server of this `NAME` is the target")
	flags.StringArrayVar(&f.Inputs, "input", nil, "answer a configured server's prompted input, as `ID=VALUE`")
	flags.StringArrayVarP(&f.Env, "env", "e", nil, "set `KEY=VALUE` for the server; a bare KEY passes yours on")
	flags.StringArrayVar(&f.EnvFiles, "env-file", nil, "set the variables of a dotenv `FILE` for the server")
	flags.StringArrayVar(&f.Unset, "unset", nil, "leave out the variable, or the configured header, of this `NAME`")
	flags.BoolVar(&f.CleanEnv, "clean-env", false, "pass on only PATH, HOME and a few more variables, as the strictest hosts do")
	flags.StringVar(&f.Dir, "cwd", "", "start the server in this `DIR`")
	flags.StringArrayVarP(&f.Headers, "header", "H", nil, "send an HTTP header, as `'NAME: VALUE'`")
	flags.StringVar(&f.Transport, "transport", "", "`KIND` of connection: auto, stdio, http or sse")
	f.addCertificateFlags(cmd)
	_ = cmd.MarkFlagDirname("cwd")
	completeFlag(cmd, "transport", "auto", "stdio", "http", "sse")
}

func (f *sharedFlags) addCertificateFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.CA, "ca", "", "also trust the certificates in this PEM `FILE`")
	flags.StringVar(&f.Cert, "cert", "", "present the client certificate in this PEM `FILE`")
	flags.StringVar(&f.Key, "key", "", "the PEM `FILE` with the key of --cert")
	flags.BoolVar(&f.Insecure, "insecure", false, "accept any certificate, as for a server in development")
}

func (f *sharedFlags) addClientFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Protocol, "protocol", "", "speak this `REV` of MCP, or auto to find out (default auto)")
	flags.StringVar(&f.Timeout, "timeout", "", "give up after this `TIME` without a reply or progress; 0 is never (default 60s)")
	flags.StringVar(&f.MaxTime, "max-time", "", "give up after this `TIME` in all, even with progress; 0 is never (default 1h)")
	flags.Uint16Var(&f.MaxRounds, "max-rounds", client.DefaultMaxRounds, "retry a call with answers this many times (`N`) at most")
	flags.StringArrayVar(&f.Roots, "root", nil, "offer a `DIR` or file:// URI as a root")
	flags.StringSliceVar(&f.Without, "without", nil, "do not declare a `CAPABILITY`, such as sampling or elicitation.url")
	flags.StringArrayVar(&f.Meta, "meta", nil, "add `KEY=VALUE` to the _meta of requests")
	flags.StringVar(&f.LogLevel, "log-level", "", "ask for the server's log from this `LEVEL` up, such as debug")
	f.addAnswersFlag(cmd)
	_ = cmd.MarkFlagDirname("root")
	completeFlag(cmd, "protocol", target.RevisionNames()...)
	completeFlag(cmd, "without", client.Capabilities()...)
	completeFlag(cmd, "log-level", target.LevelNames()...)
	completeFlag(cmd, "timeout", "10s", "60s", "5m", "0")
}

func (f *sharedFlags) addRecordFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Record, "record", "", "record to this `FILE`, not to the state folder; it is never overwritten")
	cmd.Flags().BoolVar(&f.NoRecord, "no-record", false, "keep no recording")
	cmd.MarkFlagsMutuallyExclusive("record", "no-record")
}

// addHeadlessFlags adds the flags of a command that talks to a server and prints what it says.
func (f *sharedFlags) addHeadlessFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as the server sent it")
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "leave progress, logs and findings out of stderr")
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "also show the server's stderr, and where the recording is")
	f.addUnattendedFlags(cmd)
	f.addSessionFlags(cmd)
}

func (f *sharedFlags) addSignInFlags(cmd *cobra.Command) {
	signIn, flags := &f.SignIn, pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&signIn.ID, "client-id", "", "sign in as the OAuth client that is registered under this `ID`")
	flags.StringVar(&signIn.SecretVariable, "client-secret-env", "", "take the client's secret from the variable of this `NAME`")
	flags.StringVar(&signIn.SecretFile, "client-secret-file", "", "take the client's secret from a `FILE`")
	flags.StringVar(&signIn.KeyFile, "client-key", "", "sign the client's assertions with the private key in this PEM `FILE`")
	flags.StringVar(&signIn.KeyID, "client-key-id", "", "the `ID` (kid) of --client-key")
	flags.StringVar(&signIn.MetadataURL, "client-metadata-url", "", "be the client that the document at this `URL` describes")
	flags.BoolVar(&signIn.Machine, "client-credentials", false, "sign in as the client itself, with no browser")
	flags.StringArrayVar(&signIn.Scopes, "scope", nil, "ask for this `SCOPE`, not for those that the server suggests")
	flags.StringVar(&signIn.Issuer, "issuer", "", "use only the authorization server at this `URL`")
	flags.Uint16Var(&signIn.CallbackPort, "callback-port", 0, "have the browser sent back to http://localhost:`PORT`/callback")
	flags.StringVar(&signIn.RedirectURI, "redirect-uri", "", "have the browser sent back to exactly this `URI`")
	flags.StringSliceVar(&signIn.Workarounds.Tolerate, "tolerate", nil, "go on despite this `FAULT` of the provider: pkce-unlisted or issuer-mismatch")
	flags.StringVar(&signIn.Workarounds.Resource, "resource", "", "ask for a token for this `URI`, not for the server's; none leaves the resource out")
	flags.BoolVar(&signIn.Workarounds.Consent, "consent", false, "have the provider ask for consent, which some want for a refresh token")
	noBrowser := "show the sign-in URL without opening it"
	// They work everywhere, but would swamp the help of the other commands.
	if cmd.Name() != "login" {
		flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
		noBrowser += "; all the flags of 'mcploupe login' work here too"
	}
	flags.BoolVar(&signIn.NoBrowser, "no-browser", false, noBrowser)
	cmd.Flags().AddFlagSet(flags)
	completeFlag(cmd, "tolerate", auth.Faults()...)
	completeFlag(cmd, "resource", auth.NoResource)
	cmd.MarkFlagsMutuallyExclusive("client-secret-env", "client-secret-file", "client-key")
	cmd.MarkFlagsMutuallyExclusive("callback-port", "redirect-uri")
}

func (f *sharedFlags) addWatchFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.Watch, "watch", nil, "restart the server and rerun the pinned calls when files at or below `PATH` change")
	cmd.Flags().StringVar(&f.Build, "build", "", "with --watch, run this shell `COMMAND` before each start")
}

func (f *sharedFlags) addScenarioFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Scenario, "scenario", "", "run the scenario in this `FILE` at the start and, with --watch, at each save")
	_ = cmd.MarkFlagFilename("scenario", "yaml", "yml")
	f.addVarFlag(cmd)
}

func (f *sharedFlags) addVarFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.Vars, "var", nil, "give scenarios a variable as `NAME=TEXT` or NAME:=JSON; a bare NAME passes yours on")
}

func (f *sharedFlags) addAnswersFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Answers, "answers", "", "answer the server's questions by the rules in this `FILE`")
	_ = cmd.MarkFlagFilename("answers", "json", "jsonc", "toml")
}

func (f *sharedFlags) addUnattendedFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.answers.values, "input-json", "", "fill in the server's forms from this `JSON` object, @FILE or -")
	cmd.Flags().BoolVar(&f.answers.nonInteractive, "non-interactive", false, "never ask: decline forms and refuse sampling")
}

func (f *sharedFlags) addScreenFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.theme, "theme", "", "colours by `NAME`: auto, dark, light or high-contrast")
	cmd.Flags().BoolVar(&f.ascii, "ascii", false, "draw with ASCII only")
	completeFlag(cmd, "theme", themeNames()...)
}

func themeNames() []string {
	var names []string
	for _, name := range themes.Names() {
		names = append(names, string(name))
	}
	return names
}
