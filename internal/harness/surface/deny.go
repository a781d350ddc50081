package surface

import (
	"slices"
	"strings"
)

// denies reports whether args is the command that a deny entry names. The entry's flags may stand anywhere. A word
// after one of them may be its value. Its other words must be the first operands, and flags may come between them.
func denies(entry string, args []string) bool {
	return matches(strings.Fields(entry), nil, args)
}

// matches reads an entry's words, of which some have been taken as operands already.
func matches(words, operands, args []string) bool {
	if len(words) == 0 {
		return startsWithOperands(args, operands)
	}

	word, rest := words[0], words[1:]
	if !isFlag(word) {
		return matches(rest, append(slices.Clip(operands), word), args)
	}
	if flag, value, hasValue := strings.Cut(word, "="); hasValue {
		return hasFlagWith(args, flag, value) && matches(rest, operands, args)
	}

	if len(rest) > 0 && hasFlagWith(args, word, rest[0]) && matches(rest[1:], operands, args) {
		return true
	}
	return hasFlag(args, word) && matches(rest, operands, args)
}

func hasFlag(args []string, flag string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") })
}

// hasFlagWith finds "-X DELETE", "-X=DELETE" and "-XDELETE". Programs often take a value in either case.
func hasFlagWith(args []string, flag, value string) bool {
	isShort := len(flag) == len("-X")
	for i, arg := range args {
		given, found := strings.CutPrefix(arg, flag)
		switch {
		case !found:
			continue
		case given == "" && i+1 < len(args):
			given = args[i+1]
		case strings.HasPrefix(given, "="):
			given = given[1:]
		case !isShort:
			continue
		}

		if strings.EqualFold(given, value) {
			return true
		}
	}
	return false
}

// switches are flags, by program, that may stand before a subcommand and are known to take no value.
var switches = map[string][]string{
	"git": {"-p", "--paginate", "-P", "--bare", "--literal-pathspecs", "--glob-pathspecs", "--noglob-pathspecs", "--icase-pathspecs"},
}

// mayTakeValue errs towards yes, which skips the next word and so can only find more of what is denied.
func mayTakeValue(program, flag string) bool {
	return !strings.Contains(flag, "=") && !strings.HasPrefix(flag, "--no-") && !slices.Contains(switches[program], flag)
}

func startsWithOperands(args, operands []string) bool {
	mayBeValue := false // of the flag just before
	for _, arg := range args {
		switch {
		case len(operands) == 0:
			return true
		case arg == operands[0]:
			operands = operands[1:]
			mayBeValue = false
		case isFlag(arg):
			mayBeValue = mayTakeValue(args[0], arg)
		case mayBeValue:
			mayBeValue = false
		default:
			return false
		}
	}
	return len(operands) == 0
}
