"""Training. The only code that imports TensorFlow or Keras, and never in the server's process."""
