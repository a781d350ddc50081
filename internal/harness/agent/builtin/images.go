package builtin

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // to be measured and shrunk, like the other two
	"image/jpeg"
	_ "image/png"
	"net/http"
	"slices"

	"toolfit/internal/model/wire"
)

const (
	// maxSide is what the Messages API takes once a request has over 20 images.
	maxSide = 2000
	// maxPixels bounds the memory that shrinking takes.
	maxPixels = 64 << 20
)

// attach adds an image to a result in a form that every API takes, or else says that it is missing.
func attach(result *wire.Block, data []byte) {
	kind, data, ok := fitImage(data)
	if !ok || len(data) > maxImage {
		result.Text += fmt.Sprintf("\n[an image was left out: it must be a PNG, JPEG, GIF or WebP of at most %d MB]", maxImage>>20)
		return
	}
	result.Images = append(result.Images, wire.Image{Type: kind, Data: base64.StdEncoding.EncodeToString(data)})
}

// fitImage shrinks an image that is too large. The type is read from the bytes, as the APIs check it.
func fitImage(data []byte) (kind string, fitted []byte, ok bool) {
	kind = http.DetectContentType(data)
	if kind == "image/webp" { // which we cannot decode
		return kind, data, true
	}

	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	known := slices.Contains([]string{"image/png", "image/jpeg", "image/gif"}, kind)
	if !known || err != nil || size.Width*size.Height > maxPixels {
		return "", nil, false
	}
	if max(size.Width, size.Height) <= maxSide && len(data) <= maxImage {
		return kind, data, true
	}

	fitted, err = shrink(data)
	return "image/jpeg", fitted, err == nil
}

// shrink returns a JPEG within maxSide.
func shrink(data []byte) ([]byte, error) {
	const quality = 85

	from, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	box := from.Bounds()
	longest := max(box.Dx(), box.Dy(), maxSide)
	width := max(box.Dx()*maxSide/longest, 1)
	height := max(box.Dy()*maxSide/longest, 1)

	to := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			covered := image.Rect(x*box.Dx()/width, y*box.Dy()/height, (x+1)*box.Dx()/width, (y+1)*box.Dy()/height)
			to.SetRGBA(x, y, meanOverWhite(from, covered.Add(box.Min)))
		}
	}

	var out bytes.Buffer
	err = jpeg.Encode(&out, to, &jpeg.Options{Quality: quality})
	return out.Bytes(), err
}

// meanOverWhite returns the mean colour of a part of an image, with white behind what is transparent.
func meanOverWhite(from image.Image, part image.Rectangle) color.RGBA {
	const opaque = 0xffff

	var red, green, blue uint64
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x := part.Min.X; x < part.Max.X; x++ {
			r, g, b, alpha := from.At(x, y).RGBA()
			white := opaque - alpha
			red += uint64(r + white)
			green += uint64(g + white)
			blue += uint64(b + white)
		}
	}

	divisor := uint64(max(part.Dx()*part.Dy(), 1)) << 8 // from 16 bits to 8
	return color.RGBA{R: uint8(red / divisor), G: uint8(green / divisor), B: uint8(blue / divisor), A: 0xff}
}
