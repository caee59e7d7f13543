package summary

import (
	"fmt"
	"slices"
	"strings"
)

// Topic is one kind of finding on the first screen.
type Topic struct {
	Title     string
	Tone      Tone
	Sentences []Sentence
	// Minor topics are set smaller.
	Minor bool
	// Whole topics are never folded.
	Whole bool
}

// shownSentences is how many of a topic's sentences stay in view where a format can fold the rest.
const shownSentences = 5

// Split returns the sentences to show and those to fold.
func (t Topic) Split() (shown, folded []Sentence) {
	if t.Whole || len(t.Sentences) <= shownSentences+1 {
		return t.Sentences, nil
	}
	return t.Sentences[:shownSentences], t.Sentences[shownSentences:]
}

// Sentence is a finding in plain words.
type Sentence []Span

// Span is a stretch of a sentence.
type Span struct {
	Text string
	// Target is set where Text is a target's name.
	Target *Target
	// Strong marks the key figure, and Aside a qualification. A Remark follows the sentence, and
	// says how sure it is or what to do.
	Strong, Aside, Remark bool
	Tone                  Tone
}

func (s Sentence) String() string {
	var text strings.Builder
	for _, span := range s {
		text.WriteString(span.Text)
	}
	return text.String()
}

// say joins strings, spans, targets and other sentences.
func say(parts ...any) Sentence {
	var sentence Sentence
	for _, part := range parts {
		switch part := part.(type) {
		case Sentence:
			sentence = append(sentence, part...)
		case Span:
			sentence = append(sentence, part)
		case *Target:
			sentence = append(sentence, Span{Text: part.Name, Target: part})
		default:
			sentence = append(sentence, Span{Text: fmt.Sprint(part)})
		}
	}
	return sentence
}

func strong(text string) Span           { return Span{Text: text, Strong: true} }
func toned(tone Tone, text string) Span { return Span{Text: text, Strong: true, Tone: tone} }
func aside(text string) Span            { return Span{Text: text, Aside: true} }

func remark(sentences ...string) Sentence {
	text := join(" ", sentences...)
	if text == "" {
		return nil
	}
	return Sentence{{Text: " " + text, Remark: true}}
}

// list writes "a, b and c". It cuts a long list short.
func list[T any](items []T) Sentence {
	const most = 7
	var sentence Sentence
	for i, item := range items {
		switch {
		case i == most-1 && len(items) > most:
			return say(sentence, fmt.Sprintf(" and %d more", len(items)-i))
		case i == 0:
			sentence = say(item)
		case i == len(items)-1:
			sentence = say(sentence, " and ", item)
		default:
			sentence = say(sentence, ", ", item)
		}
	}
	return sentence
}

// stop ends a text with a full stop.
func stop(text string) string {
	if text = strings.TrimSpace(text); text == "" || strings.ContainsAny(text[len(text)-1:], ".!?") {
		return text
	}
	return text + "."
}

// clauses joins texts with semicolons.
func clauses(texts []string) string {
	return join("; ", distinct(texts, func(text string) string { return strings.TrimSuffix(text, ".") })...)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// plural writes "1 trial" or "3 trials".
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// include appends an item that is not there yet.
func include[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

// partition splits items by a key, in the order in which the keys first appear.
func partition[T any, K comparable](items []T, key func(T) K) [][]T {
	var parts [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k], parts = len(parts), append(parts, nil)
		}
		parts[index[k]] = append(parts[index[k]], item)
	}
	return parts
}

// distinct returns the different values of a field, in order.
func distinct[T any, V comparable](items []T, field func(T) V) []V {
	var values []V
	for _, item := range items {
		values = include(values, field(item))
	}
	return values
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
