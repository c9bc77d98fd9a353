package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcploupe/internal/target"
	"mcploupe/session/client"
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
func (a *app) addSessionFlags(cmd *cobra.Command) {
	a.addTargetFlags(cmd)
	a.addSignInFlags(cmd)
	a.addClientFlags(cmd)
	a.addRecordFlags(cmd)
}

func (a *app) addConfigFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.flags.Config, "config", "", "take configured servers from this `FILE` alone, in any host's format")
	_ = cmd.MarkFlagFilename("config", "json", "jsonc", "toml")
}

func (a *app) addTargetFlags(cmd *cobra.Command) {
	f, flags := &a.flags, cmd.Flags()
	a.addConfigFlag(cmd)
	flags.StringVar(&f.server, "server", "", "the configured server of this `NAME` is the target")
	flags.StringArrayVar(&f.Inputs, "input", nil, "answer a configured server's prompted input, as `ID=VALUE`")
	flags.StringArrayVarP(&f.Env, "env", "e", nil, "set `KEY=VALUE` for the server; a bare KEY passes yours on")
	flags.StringArrayVar(&f.EnvFiles, "env-file", nil, "set the variables of a dotenv `FILE` for the server")
	flags.StringArrayVar(&f.Unset, "unset", nil, "leave out the variable, or the configured header, of this `NAME`")
	flags.BoolVar(&f.CleanEnv, "clean-env", false, "pass on only PATH, HOME and a few more variables, as the strictest hosts do")
	flags.StringVar(&f.Dir, "cwd", "", "start the server in this `DIR`")
	flags.StringArrayVarP(&f.Headers, "header", "H", nil, "send an HTTP header, as `'NAME: VALUE'`")
	flags.StringVar(&f.Transport, "transport", "", "`KIND` of connection: auto, stdio, http or sse")
	a.addCertificateFlags(cmd)
	_ = cmd.MarkFlagDirname("cwd")
	_ = cmd.RegisterFlagCompletionFunc("server", a.completeServers)
	completeFlag(cmd, "transport", "auto", "stdio", "http", "sse")
}

func (a *app) addCertificateFlags(cmd *cobra.Command) {
	f, flags := &a.flags, cmd.Flags()
	flags.StringVar(&f.CA, "ca", "", "also trust the certificates in this PEM `FILE`")
	flags.StringVar(&f.Cert, "cert", "", "present the client certificate in this PEM `FILE`")
	flags.StringVar(&f.Key, "key", "", "the PEM `FILE` with the key of --cert")
}

func (a *app) addClientFlags(cmd *cobra.Command) {
	f, flags := &a.flags, cmd.Flags()
	flags.StringVar(&f.Protocol, "protocol", "", "speak this `REV` of MCP, or auto to find out (default auto)")
	flags.StringVar(&f.Timeout, "timeout", "", "give up after this `TIME` without a reply or progress; 0 is never (default 60s)")
	flags.StringVar(&f.MaxTime, "max-time", "", "give up after this `TIME` in all, even with progress; 0 is never (default 1h)")
	flags.Uint16Var(&f.MaxRounds, "max-rounds", client.DefaultMaxRounds, "retry a call with answers this many times (`N`) at most")
	flags.StringArrayVar(&f.Roots, "root", nil, "offer a `DIR` or file:// URI as a root")
	flags.StringSliceVar(&f.Without, "without", nil, "do not declare a `CAPABILITY`, such as sampling or elicitation.url")
	flags.StringArrayVar(&f.Meta, "meta", nil, "add `KEY=VALUE` to the _meta of requests")
	flags.StringVar(&f.LogLevel, "log-level", "", "ask for the server's log from this `LEVEL` up, such as debug")
	a.addAnswersFlag(cmd)
	_ = cmd.MarkFlagDirname("root")
	completeFlag(cmd, "protocol", target.RevisionNames()...)
	completeFlag(cmd, "without", client.Capabilities()...)
	completeFlag(cmd, "log-level", target.LevelNames()...)
	completeFlag(cmd, "timeout", "10s", "60s", "5m", "0")
}

func (a *app) addRecordFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.flags.Record, "record", "", "record to this `FILE`, not to the state folder; it is never overwritten")
	cmd.Flags().BoolVar(&a.flags.NoRecord, "no-record", false, "keep no recording")
	cmd.MarkFlagsMutuallyExclusive("record", "no-record")
}

// addHeadlessFlags adds the flags of a command that talks to a server and prints what it says.
func (a *app) addHeadlessFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.flags.json, "json", false, "print the result as the server sent it")
	cmd.Flags().BoolVarP(&a.flags.quiet, "quiet", "q", false, "leave progress, logs and findings out of stderr")
	cmd.Flags().BoolVarP(&a.flags.verbose, "verbose", "v", false, "also show the server's stderr, and where the recording is")
	a.addUnattendedFlags(cmd)
	a.addSessionFlags(cmd)
}

func (a *app) addSignInFlags(cmd *cobra.Command) {
	f, flags := &a.flags.SignIn, pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&f.ID, "client-id", "", "sign in as the OAuth client that is registered under this `ID`")
	flags.StringVar(&f.SecretVariable, "client-secret-env", "", "take the client's secret from the variable of this `NAME`")
	flags.StringVar(&f.SecretFile, "client-secret-file", "", "take the client's secret from a `FILE`")
	flags.StringVar(&f.KeyFile, "client-key", "", "sign the client's assertions with the private key in this PEM `FILE`")
	flags.StringVar(&f.KeyID, "client-key-id", "", "the `ID` (kid) of --client-key")
	flags.StringVar(&f.MetadataURL, "client-metadata-url", "", "be the client that the document at this `URL` describes")
	flags.BoolVar(&f.Machine, "client-credentials", false, "sign in as the client itself, with no browser")
	flags.StringArrayVar(&f.Scopes, "scope", nil, "ask for this `SCOPE`, not for those that the server suggests")
	flags.StringVar(&f.Issuer, "issuer", "", "use only the authorization server at this `URL`")
	flags.Uint16Var(&f.CallbackPort, "callback-port", 0, "have the browser sent back to http://localhost:`PORT`/callback")
	flags.StringVar(&f.RedirectURI, "redirect-uri", "", "have the browser sent back to exactly this `URI`")
	noBrowser := "show the sign-in URL without opening it"
	// They work everywhere, but would swamp the help of the other commands.
	if cmd.Name() != "login" {
		flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
		noBrowser += "; all the flags of 'mcploupe login' work here too"
	}
	flags.BoolVar(&f.NoBrowser, "no-browser", false, noBrowser)
	cmd.Flags().AddFlagSet(flags)
	cmd.MarkFlagsMutuallyExclusive("client-secret-env", "client-secret-file", "client-key")
	cmd.MarkFlagsMutuallyExclusive("callback-port", "redirect-uri")
}

func (a *app) addWatchFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&a.flags.Watch, "watch", nil, "restart the server and rerun the pinned calls when files at or below `PATH` change")
	cmd.Flags().StringVar(&a.flags.Build, "build", "", "with --watch, run this shell `COMMAND` before each start")
}
