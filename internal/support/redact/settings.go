package redact

import (
	"os"
	"path/filepath"
	"strings"

	"toolfit/internal/support/lazyregexp"
)

// InSetting returns the credentials in the value of a variable, a header or a flag.
func InSetting(name, value string) []string {
	secrets := append(Inside(value), InPath(value)...)
	secrets = append(secrets, knownToken.FindAllString(value, -1)...)

	_, err := os.Stat(value)
	isFile := err == nil && filepath.IsAbs(value) // that holds the key
	if NamesASecret(name) && !isFile && len(value) >= MinLength {
		secrets = append(secrets, value)
	}
	return secrets
}

// NamesASecret reports whether a setting's name says that its value is a credential, and not something about one.
func NamesASecret(name string) bool {
	return secretWord.MatchString(name) && !aboutASecret.MatchString(name)
}

var (
	// secretWord is narrower than SecretName, since these values are struck from transcripts: GIT_AUTHOR_NAME is none.
	secretWord = lazyregexp.New(
		`(?i)(key|token|secret|pass(word|wd|phrase)?|auth(orization)?|credential|hook|dsn|cookie|(^|[_-])(pat|pwd))s?($|[^a-z])`)
	aboutASecret = lazyregexp.New(`(?i)[_-](mode|type|method|file|path|dir)$`)
	// knownToken has the prefixes by which large providers mark theirs.
	knownToken = lazyregexp.New(`\b(sk|rk|gh[opsu]|github_pat|glpat|xox[abp]|ntn|sbp|tvly|hf)[_-][\w-]{16,}`)
	// namedArgument is "--name=value", "NAME=value" or a header.
	namedArgument = lazyregexp.New(`^([\w-]+)(?:=|: ?)(.*)$`)
)

// InEnvironment returns the credentials among variables that are written NAME=VALUE.
func InEnvironment(pairs []string) (secrets []string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		secrets = append(secrets, InSetting(name, value)...)
		if SecretName(name) && len(value) >= MinLength {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// InArguments returns the credentials in a command line.
func InArguments(argv []string) (secrets []string) {
	flag := ""
	for _, argument := range argv {
		if named := namedArgument.FindStringSubmatch(argument); named != nil {
			secrets = append(secrets, InSetting(named[1], named[2])...)
		}

		if strings.HasPrefix(argument, "-") {
			flag, _, _ = strings.Cut(argument, "=")
			if flag != argument {
				flag = ""
			}
			continue
		}
		secrets = append(secrets, InSetting(flag, argument)...)
		flag = ""
	}
	return secrets
}

var (
	pathOfAddress = lazyregexp.New(`^\w+://[^/?#]*([^?#]*)`)
	userOfAddress = lazyregexp.New(`^\w+://([^:/@]+)@`)
	longStep      = lazyregexp.New(`[\w=+-]{20,}`)
)

// InPath returns the parts of an address that look like a key. Some hosted servers have theirs in the path.
func InPath(address string) (secrets []string) {
	if user := userOfAddress.FindStringSubmatch(address); user != nil {
		secrets = append(secrets, user[1])
	}
	if path := pathOfAddress.FindStringSubmatch(address); path != nil {
		for _, step := range longStep.FindAllString(path[1], -1) {
			if strings.ContainsAny(step, "0123456789") {
				secrets = append(secrets, step)
			}
		}
	}
	return secrets
}
