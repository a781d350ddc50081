package target

import (
	"os"
	"strings"
	"unicode"

	"toolfit/internal/support/yamlfile"
)

// OAuth says how to get tokens with client credentials.
type OAuth struct {
	URL             string `json:"url"` // of the token endpoint, or its path below the target's url
	ClientID        string `json:"client_id"`
	ClientSecret    string `json:"client_secret"`
	ClientSecretEnv string `json:"client_secret_env"`
	Scope           string `json:"scope"`
	Audience        string `json:"audience"`
}

// hasCredentials reports whether the file gives any way to sign in.
func (t *Target) hasCredentials() bool { return t.ways() > 0 }

func (t *Target) ways() (n int) {
	for _, given := range []bool{t.Token != "", len(t.TokenCommand) > 0, t.User != "", t.OAuth != nil} {
		if given {
			n++
		}
	}
	return n
}

// resolveCredentials takes the secrets from the environment where the file says so, and checks that they fit together.
func (t *Target) resolveCredentials(doc *yamlfile.Document) error {
	if err := resolveSecret(doc, &t.Token, t.TokenEnv, "token"); err != nil {
		return err
	}
	t.Token = strings.TrimSpace(t.Token)
	if err := resolveSecret(doc, &t.Password, t.PasswordEnv, "password"); err != nil {
		return err
	}

	switch {
	case strings.ContainsFunc(t.Token, unicode.IsControl):
		return doc.Errorf([]string{"token"}, "the token has a line break in it")
	case t.ways() > 1:
		return doc.Errorf(nil, "give only one of token, token_command, user and oauth")
	case t.Password != "" && t.User == "":
		return doc.Errorf([]string{"password"}, "add user")
	case strings.Contains(t.User, ":"):
		return doc.Errorf([]string{"user"}, "a user's name cannot hold a colon; give the password under password")
	case len(t.TokenCommand) == 1 && strings.Contains(t.TokenCommand[0], " ") && !isFile(t.TokenCommand[0]):
		return doc.Errorf([]string{"token_command"}, "write the command as a list of its words, like [vault, read, -field=token, NAME]")
	case t.OAuth != nil:
		return t.checkOAuth(doc)
	}
	return nil
}

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (t *Target) checkOAuth(doc *yamlfile.Document) error {
	o := t.OAuth
	if strings.HasPrefix(o.URL, "/") {
		o.URL = t.URL + o.URL
	}
	if err := resolveSecret(doc, &o.ClientSecret, o.ClientSecretEnv, "oauth", "client_secret"); err != nil {
		return err
	}

	if !plainURL(o.URL) || o.ClientID == "" || o.ClientSecret == "" {
		return doc.Errorf([]string{"oauth"}, "oauth needs url, client_id, and client_secret or client_secret_env")
	}
	return nil
}

// resolveSecret sets a secret from the variable that the file names for it, if it names one.
func resolveSecret(doc *yamlfile.Document, secret *string, variable string, path ...string) error {
	if variable == "" {
		return nil
	}
	key := path[len(path)-1]
	path[len(path)-1] += "_env"

	if *secret != "" {
		return doc.Errorf(path, "give %s or %[1]s_env, not both", key)
	}
	*secret = os.Getenv(variable)
	if *secret == "" { // the name is not shown, since people put the secret itself here
		return doc.Errorf(path, "the variable that %s_env names is not set", key)
	}
	return nil
}
