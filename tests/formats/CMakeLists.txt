lede_test(formats lede_formats)
