"""The Gradio app: its tabs, and the session behind Inspect."""
