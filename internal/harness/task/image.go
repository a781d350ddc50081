package task

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // what screenshots are saved as
	_ "image/png"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
)

// maxPixels is the size of the largest picture that a task reads.
const maxPixels = 64 << 20

// jpegTolerance is how far JPEG may move a channel of a plain colour, out of 255.
const jpegTolerance = 4

// An rgb is a colour whose channels go from 0 to 255.
type rgb struct{ red, green, blue int }

// image is ctx.image. It gives None for a file that is missing, is no picture or is too large.
func (s *Session) image(a script.Args) (starlark.Value, error) {
	data, found, err := s.contents(a)
	if !found {
		return starlark.None, err
	}

	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || size.Width*size.Height > maxPixels {
		return starlark.None, nil
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return starlark.None, nil
	}

	methods := script.Funcs{
		"share": func(a script.Args) (starlark.Value, error) {
			colour, err := unpackColour(a)
			if err != nil {
				return nil, err
			}
			return starlark.Float(colour.shareOf(picture)), nil
		},
	}
	return script.Struct("image", methods.With(starlark.StringDict{
		"width":  starlark.MakeInt(size.Width),
		"height": starlark.MakeInt(size.Height),
	})), nil
}

func unpackColour(a script.Args) (rgb, error) {
	var text string
	if err := a.Unpack("colour", &text); err != nil {
		return rgb{}, err
	}

	var c rgb
	if _, err := fmt.Sscanf(text, "#%02x%02x%02x", &c.red, &c.green, &c.blue); err != nil {
		return rgb{}, fmt.Errorf("share: write the colour like #1a2b3c, not %q", text)
	}
	return c, nil
}

// shareOf returns how much of a picture has the colour, give or take what JPEG does to it.
func (c rgb) shareOf(picture image.Image) float64 {
	bounds := picture.Bounds()
	count := 0
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			if c.matches(picture.At(x, y)) {
				count++
			}
		}
	}
	return float64(count) / float64(max(bounds.Dx()*bounds.Dy(), 1))
}

func (c rgb) matches(pixel color.Color) bool {
	red, green, blue, _ := pixel.RGBA()
	return isNear(red, c.red) && isNear(green, c.green) && isNear(blue, c.blue)
}

// isNear compares a pixel's channel of 16 bits with one of 8.
func isNear(channel uint32, want int) bool {
	difference := int(channel>>8) - want
	return -jpegTolerance <= difference && difference <= jpegTolerance
}
