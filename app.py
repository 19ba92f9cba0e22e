from dashboard.app.main import build, launch

demo = build()

if __name__ == "__main__":
    launch(demo)
